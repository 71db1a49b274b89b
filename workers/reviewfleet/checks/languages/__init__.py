"""Reading text in other languages than English. A language's lists load only once text in it is met."""
