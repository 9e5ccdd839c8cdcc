from eigenwatch.cli import main

main()
