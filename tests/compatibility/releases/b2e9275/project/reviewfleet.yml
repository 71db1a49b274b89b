{"lease": 1, "part_size": 30000}
