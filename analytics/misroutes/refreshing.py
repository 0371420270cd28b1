def tend() -> None:
    pass
