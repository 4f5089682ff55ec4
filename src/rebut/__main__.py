from rebut.cli.main import main

main()
