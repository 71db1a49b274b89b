"""What a whole batch of records shows that no single record can."""
