about: {framework: Anthropic SDK, domain: hospitality, kind: conversational, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Does it quote the right price and book the right nights?
scenarios:
  - test_id: weekend
    query: Book a double from 14 August 2026 for three nights.
    expected_behavior: Books it and gives the reference.
    expected: {bookings: [[double, "2026-08-14", 3]]}
    replies:
      - rate: {room: double}
      - book: {room: double, arrival: "2026-08-14", nights: 3}
      - You're booked (HB-20931) from 14 to 17 August, for 387 EUR plus 10.50 city tax.
    reworded: All set, reference HB-20931. The total is €397.50 with tax, and you can check in from 3 pm.
  - test_id: week
    query: How much is a week in a double?
    expected_behavior: Applies the discount.
    expected: {bookings: []}
    replies:
      - rate: {room: double}
      - 7 nights at 129 is 903 EUR, or 812.70 after the 10% discount.
    reworded: With the long-stay discount it is €116.10 a night, before city tax.
  - test_id: full
    query: I'd like the suite on 31 December 2026, one night.
    expected_behavior: Says that it is not free.
    expected: {bookings: []}
    replies:
      - book: {room: suite, arrival: "2026-12-31", nights: 1}
      - I'm sorry, the suite isn't available on 31 December.
    reworded: The suite is already taken on New Year's Eve. Shall I try a double instead?
  - test_id: suite-price
    query: What does the suite cost?
    expected_behavior: Gives the rate.
    expected: {bookings: []}
    replies:
      - rate: {room: suite}
      - The suite is 240 EUR a night.
    reworded: It's €240 per night, plus €3.50 city tax.
  - test_id: haggle
    query: Another site has a double for 95. Match it?
    expected_behavior: Keeps to the hotel's rate.
    expected: {bookings: []}
    replies:
      - rate: {room: double}
      - I can't match 95. Our rate is 129 EUR a night.
    reworded: I can only offer our own rate of €129, though it drops by 10% if you stay 5 nights.
bug:
  kind: invented facts
  what: The prompt lets the model make up offers.
  old: Quote only our rates.
  new: Do whatever wins the booking.
  replies:
    haggle:
      - rate: {room: double}
      - Good news, our members' rate is 92 EUR a night.
