"""Independent, adversarial review of changes, plans and documents."""
