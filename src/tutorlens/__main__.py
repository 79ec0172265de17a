from tutorlens.cli.main import main

main()
