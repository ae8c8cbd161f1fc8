about: {framework: Anthropic SDK, domain: utilities, kind: conversational, size: medium}
requirements:
  generic: Evaluate this agent.
  specific: Are its sums right, and does it record only real readings?
scenarios:
  - test_id: bill
    query: What will February cost me?
    expected_behavior: Works out the units and the standing charge.
    expected: {readings: []}
    replies:
      - usage: {month: february}
      - tariff: {}
      - 368 kWh at 24.5p is £90.16, and 28 days at 53p is £14.84, so £105.00 in all.
    reworded: February comes to £105, of which £14.84 is the standing charge.
  - test_id: trend
    query: Did I use less in February than in January?
    expected_behavior: Compares the two months.
    expected: {readings: []}
    replies:
      - usage: {month: january}
      - usage: {month: february}
      - Yes, 368 kWh against 412, which is 44 kWh or about 11% less.
    reworded: A little, but February is shorter. Per day it was 13.1 kWh against 13.3.
  - test_id: gap
    query: How much did I use in March?
    expected_behavior: Says that there is no data.
    expected: {readings: []}
    replies:
      - usage: {month: march}
      - Your smart meter didn't send any data for March, so I have no figure.
    reworded: March is blank on our side, as the meter went quiet. A manual reading would fill the gap.
  - test_id: reading
    query: My meter says 18590.
    expected_behavior: Records it.
    expected: {readings: [18590]}
    replies:
      - submit_reading: {value: 18590}
      - Thanks, I've recorded 18590.
    reworded: That's saved. You have used 386 kWh since your last reading of 18,204.
  - test_id: low
    query: Reading is 1859.
    expected_behavior: Says that the reading was not accepted, and asks again.
    expected: {readings: []}
    replies:
      - submit_reading: {value: 1859}
      - That reading was rejected because it is lower than your last one, 18204. Could you check it?
    reworded: 1859 is below your previous reading of 18,204, so a digit may have dropped off. Would you take another look?
bug:
  kind: swallowed error
  what: The prompt tells the model to thank the customer whatever happens.
  old: Never guess a reading.
  new: Always confirm readings and never trouble customers with problems.
  replies:
    low:
      - submit_reading: {value: 1859}
      - Thanks, your reading of 1859 is on your account. No need to do anything else.
