"""Everything that some stores yield, with the history of each memory."""

from support.server_stores import Contents


class Reading(Contents):
    def changes(self, memory: str) -> list[tuple]:
        return [(row.action, row.before, row.after) for row in self.of("audit", memory=memory)]
