"""Chinese, Japanese and Korean. In Chinese and Japanese each Han character is a term."""

from whymem._judge.words.languages import Language

_UNITS = """
min 分钟 分鐘 分間 분 | h 小时 小時 時間 시간 | d 天 日間 | wk 周 週間 주 | mo 个月 個月 ヶ月 か月 개월 |
yr 岁 歲 歳 年間 살 | km 公里 キロ | kg 公斤 | m 米 メートル | cm 厘米 センチ | mg 毫克 | ° 度 도 | ¥ 元 块 円 원
"""
_WEEKDAYS = """
星期一 周一 週一 礼拜一 月曜日 月曜 월요일 | 星期二 周二 週二 礼拜二 火曜日 火曜 화요일 |
星期三 周三 週三 礼拜三 水曜日 水曜 수요일 | 星期四 周四 週四 礼拜四 木曜日 木曜 목요일 |
星期五 周五 週五 礼拜五 金曜日 金曜 금요일 | 星期六 周六 週六 礼拜六 土曜日 土曜 토요일 |
星期日 星期天 周日 週日 礼拜天 日曜日 日曜 일요일
"""

ZH = Language(
    stop="""
    的 了 是 在 我 你 您 他 她 它 们 們 和 与 也 都 就 很 吗 呢 吧 啊 呀 这 這 那 个 個 有 把 被 给 对 为 不 没 沒 什
    么 哪 着 得 请
    """,
    light="正 最 近 直 仍 使 要 会 能 去 来 做 说 过 到 现 已 经 还 用 户 每 次 里 叫 好 以 后 前 时 候 定 于 从",
    pleasantries="谢 謝 再 见 拜 晚 安",
    relations="妈 爸 哥 姐 弟 妹 儿 妻 夫 婆 爷 奶 叔 姨 舅 婶 伯 姑 侄 甥 友",
    first_person="我",
    possessives="我",
    joins="和 并",
    negations="不 没 沒 无 無 别 未 勿",
    refusals="避免 讨厌 禁止 戒",
    not_negations="不错 不过 特别 别人 不仅 别忘 不要忘 差不多 不少 未来 不超过 无论 分别 级别 不厌 无阻",
    exceptions="除非 之前 才",
    hedges="可能 也许 或许 考虑 说不定 没想好 还没定 犹豫",
    undecided="还没定 没想好 没决定 还不一定 再说吧",
    tentative="可能 也许 考虑 打算 计划 想 犹豫",
    changes="现在 改 搬 换 不再 其实",
    past="以前 曾 之前 原来 去年",
    likings="喜 爱",
    apologies="抱歉 对不起",
    abstentions="""
    不知道 不清楚 没查到 没有查到 没找到 没有找到 找不到 查不到 没有记录 没有相关 不记得 不确定 无法
    没有关于
    """,
    knowledge="记录 清楚 知道 查到 找到 信息 资料",
    arithmetic="半 倍 打折",
    assents="好 对 是的 可以 没错 行",
    distinctions="另一 不同",
    namesakes="不是同一 同名 两个人 搞混 弄混",
    weekdays=_WEEKDAYS,
    day_offsets="前天 | 昨天 昨晚 | 今天 今晚 | 明天 | 后天",
    relative_times="下周 上周 下个 上个 明年 去年 今年 这周 月底 以后",
    units=_UNITS,
)

JA = Language(
    late_negation=True,
    stop="私 僕 俺 何 方 様 御 ユーザー",
    light="今 行 言 思 使 日 時 毎 予 定",
    relations="母 父 兄 姉 弟 妹 妻 夫 娘 息 友",
    first_person="私 僕 俺",
    negations="ない ません なかっ なく ずに なし",
    refusals="避け 嫌い 禁止 やめ",
    not_negations="かもしれない かもしれません なければ なくては ないと 少ない 危ない すみません 忘れないで",
    exceptions="まで しか 以外",
    hedges="かも 検討 迷って たぶん 多分 ようかな ようかと 考え中",
    undecided="未定 決めていない 決めてない 決まっていない",
    tentative="かも 検討 迷 考え 予定 たい 可能性",
    changes="今は 変更 変わ 引っ越 引越 になりました 実は",
    past="以前 昔 前は 去年",
    likings="好",
    apologies="申し訳 すみません",
    abstentions="""
    わかりません 分かりません 見つかりません 記録がありません 記録はありません 情報がありません 情報はありません 存じ
    見当たりません 不明 確認できません 残っていません
    """,
    knowledge="情報 記録",
    arithmetic="半 倍",
    assents="はい ええ そうです いいね お願い 了解",
    distinctions="別の 違う",
    namesakes="別人 同姓 同じ名前 混同",
    weekdays=_WEEKDAYS,
    day_offsets="一昨日 おととい | 昨日 | 今日 今夜 | 明日 | 明後日 あさって",
    relative_times="来週 先週 来月 先月 来年 去年 今年 今週 今月 月末",
    units=_UNITS,
)

KO = Language(
    late_negation=True,
    stop="""
    나 저 내 제 우리 저희 그 이 것 수 좀 안 못 사용자 있 있다 있어 있어요 있습니다 한다 해요 합니다 입니다 네 뭐 언제
    어디
    """,
    light="지금 이제 항상 매주 매일",
    pleasantries="감사 고마워 고마워요 감사합니다 안녕",
    relations="엄마 아빠 어머니 아버지 형 누나 오빠 언니 동생 여동생 남동생 아내 남편 아들 딸 친구 동료",
    negations="안 못 *않* 없* *말고 *마세요 아니*",
    refusals="싫어* 금지* 끊었* 피하*",
    hedges="아마 어쩌면 고민* *지도 *까_생각* *까_해*",
    tentative="고민* 고려* 계획* 생각* 예정* 싶* 수도",
    changes="이제 이사* 바뀌* 바꿨* 변경* 옮겼*",
    past="예전* 전에* 작년*",
    likings="좋아한다 좋아해요",
    apologies="죄송*",
    abstentions="모르* 몰라* 찾을_수_없* 찾지_못* 기록이_없* 정보가_없* 정보는_없* 알_수_없* 확인되지 기록은_없*",
    knowledge="정보* 기록*",
    assents="네 응 맞아* 좋아* 그래*",
    distinctions="다른",
    namesakes="다른_사람* 동명이인* 헷갈*",
    weekdays=_WEEKDAYS,
    day_offsets="그저께 | 어제 | 오늘 | 내일 | 모레",
    relative_times="다음* 지난* 이번* 내년* 작년*",
    units=_UNITS,
    numbers="2 두 둘 | 3 세 셋 | 4 넷 | 5 다섯 | 6 여섯 | 7 일곱 | 8 여덟 | 9 아홉 | 10 열 | 11 열한 | 12 열두",
)

KOREAN_PARTICLES = (
    "입니다 이에요 에서는 에서 에게 으로 이다 예요 부터 까지 이고 이야 마다 은 는 이 가 을 를 에 의 도 로 와 과 만 야"
)
