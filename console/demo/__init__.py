"""A made-up company to try the product on. It acts only through the functions that users reach."""
