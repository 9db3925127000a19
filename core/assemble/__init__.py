"""From what readers have recorded to a Loop: prices, cycles, keeps, joins and nights."""
