#!/usr/bin/env python
from console.cli import main

if __name__ == "__main__":
    main()
