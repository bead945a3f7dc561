from idcore.cli import main

main()
