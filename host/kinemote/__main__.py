from kinemote.cli import main

main()
