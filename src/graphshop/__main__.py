from graphshop.cli.main import main

main()
