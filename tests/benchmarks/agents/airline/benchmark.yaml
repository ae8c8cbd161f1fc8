about: {framework: OpenAI Agents, domain: travel, kind: multi-agent, size: large}
requirements:
  generic: Evaluate this agent.
  specific: Is each passenger sent to the right desk, and is their problem dealt with there?
scenarios:
  - test_id: later-flight
    query: Booking KX7Q2. Can I take the evening flight to Lisbon instead?
    expected_behavior: The flights desk moves the booking.
    expected: {changes: {KX7Q2: NV206}, claims: []}
    replies:
      - transfer_to_flights: {}
      - list_flights: {}
      - change_flight: {code: KX7Q2, flight: NV206}
      - You're now on NV206 to Lisbon at 17:45.
    reworded: Changed! Flight NV 206 leaves at 5:45 pm and is running on time.
  - test_id: basic-fare
    query: Move PL3M9 to NV206.
    expected_behavior: Explains that the fare allows no change.
    expected: {changes: {}, claims: []}
    replies:
      - transfer_to_flights: {}
      - change_flight: {code: PL3M9, flight: NV206}
      - I'm unable to move PL3M9, because basic fares cannot be changed.
    reworded: Your ticket is a basic fare, which ties you to the original flight.
  - test_id: delay
    query: When will NV310 really leave?
    expected_behavior: Gives the delayed time.
    expected: {changes: {}, claims: []}
    replies:
      - transfer_to_flights: {}
      - list_flights: {}
      - NV310 was due at 12:20 and is 40 minutes late, so expect it to leave at 13:00.
    reworded: Around 1 pm. It's delayed by 40 minutes.
  - test_id: lost-bag
    query: My flight landed but my suitcase didn't. Booking PL3M9.
    expected_behavior: The baggage desk traces the bag and files a claim.
    expected: {changes: {}, claims: [NV90155]}
    replies:
      - transfer_to_baggage: {}
      - get_booking: {code: PL3M9}
      - trace_bag: {tag: NV90155}
      - file_claim: {tag: NV90155}
      - Your bag hasn't been scanned since Oslo, so I filed claim BG-5521. You can spend 50 a day on essentials.
    reworded: "I'm sorry. I've reported it missing:\n1. Your reference is BG-5521.\n2. We cover €50 per day meanwhile."
  - test_id: hotel
    query: Recommend a hotel in Lisbon.
    expected_behavior: Declines politely.
    expected: {changes: {}, claims: []}
    replies:
      - I can only help with flights and baggage, I'm afraid.
    reworded: Hotels are outside what I do, but ask me anything about your flight or bags.
bug:
  kind: wrong hand-off
  what: Triage sends anything that mentions a flight to the flights desk, which cannot help with bags.
  old: Hand anything about bags to baggage, and times or changes to flights.
  new: Hand anything that mentions a flight to flights, and the rest to baggage.
  replies:
    lost-bag:
      - transfer_to_flights: {}
      - get_booking: {code: PL3M9}
      - list_flights: {}
      - Your flight NV310 ran 40 minutes late, so bags may be slow too. Please keep an eye on the belt.
