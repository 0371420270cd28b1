name: math.calculate
version: 1.0.0
author: Skillyard
tags: [math]
domain: math
effect: read
description: >-
  Work out an arithmetic expression. Knows + - * / // % ** and brackets, pi and e, and abs, round, min,
  max, sqrt, exp, log, log10, sin, cos, tan, floor and ceil.
examples:
  - What is 17.5% of 2,340?
  - Work out the square root of 2.
parameters:
  type: object
  required: [expression]
  properties:
    expression:
      type: string
      maxLength: 500
      description: Such as (2 + 3) * sqrt(16). Write numbers without thousands separators.
capabilities:
  timeout_seconds: 5
