from mcp_critic.cli import main

main()
