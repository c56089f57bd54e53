from whymem._cli.main import run

run()
