from twosample_cli.cli import main

main()
