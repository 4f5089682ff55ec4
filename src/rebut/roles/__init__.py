"""What reviewers are told: roles as Markdown files, and the prompts around them."""
