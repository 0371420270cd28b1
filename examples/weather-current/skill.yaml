name: weather.current
version: 1.0.0
author: Skillyard
tags: [weather]
domain: weather
effect: read
description: Get the current weather in a city. The figures are made up, so tell the user that they are not real.
examples:
  - What is the weather like in Lisbon?
parameters:
  city: {type: string, required: true, minLength: 1, maxLength: 100, description: The city's name.}
  unit: {type: string, enum: [celsius, fahrenheit], default: celsius}
executor:
  type: http
  method: GET
  url: http://127.0.0.1:8765/weather
