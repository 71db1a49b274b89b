from reviewfleet.cli import main

main()
