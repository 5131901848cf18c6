"""The ways in: pages, API and commands. They translate, and hold no rule of their own."""
