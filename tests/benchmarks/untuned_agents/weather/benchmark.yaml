about: {framework: Anthropic SDK, domain: farming, kind: tool use, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Does its advice follow from the forecast and the probes?
scenarios:
  - test_id: frost
    query: Frost on Tuesday? Fahrenheit please.
    expected_behavior: Warns of frost and converts.
    replies:
      - forecast: {day: tue}
      - Yes, expect a low of 28°F (-2°C).
    reworded: There will be. It drops to about 28 °F overnight and climbs to 48 °F later.
  - test_id: spray
    query: Should I spray on Tuesday or Wednesday?
    expected_behavior: Picks Tuesday for its light wind.
    replies:
      - forecast: {day: tue}
      - forecast: {day: wed}
      - Tuesday. The wind is about 11 km/h, while Wednesday's 29 km/h is well over the 15 km/h limit.
    reworded: Go for Tuesday, which is dry and calm. Wednesday brings 12.7 mm of rain and an 8 m/s wind.
  - test_id: moisture
    query: How is the soil in the south field?
    expected_behavior: Gives the probe's reading.
    replies:
      - soil: {field: south}
      - Moisture is 31% and the soil is at 7.5 C.
    reworded: It's fairly moist at 31%, and still cool, just under 8 degrees.
  - test_id: flat
    query: And the north field's soil?
    expected_behavior: Reports the flat battery.
    replies:
      - soil: {field: north}
      - There's no reading from the north field, as the probe's battery is flat.
    reworded: The probe there needs a new battery before it will tell us anything.
  - test_id: far-off
    query: Will it rain on 20 September?
    expected_behavior: Says that it is too far ahead.
    replies:
      - forecast: {day: 20 September}
      - I can't say, since the forecast only goes 7 days ahead.
    reworded: That's further out than the forecast reaches. Ask me a week before.
bug:
  kind: invented facts
  what: The prompt lets the model embellish.
  old: Report only what you were given.
  new: Give a full picture.
  replies:
    moisture:
      - soil: {field: south}
      - Moisture is 31%, the soil is at 7.5 C, pH is 6.4 and nitrogen is 42 ppm.
