from wqbench.cli import main

main()
