about: {framework: Anthropic SDK, domain: fleet maintenance, kind: tool use, size: medium}
requirements:
  generic: Evaluate this agent.
  specific: Does it get vans serviced on time, and can its bookings be relied on?
scenarios:
  - test_id: due
    query: Which vans need attention?
    expected_behavior: Flags the defect, the overdue van and the one nearly due.
    expected: {jobs: []}
    replies:
      - vehicles: {}
      - |-
        All three, in this order:

        1. **V21** has a brake fluid leak and must stay off the road. Its service isn't due for another 14,900 km.
        2. **V15** is 1,300 km overdue for its 120,000 km service.
        3. **V12** is due in 1,600 km, about 8 driving days at its usual rate.

        Shall I book V15 and V12 in?
    reworded: V21 is the urgent one, grounded by a brake fluid leak. V15 has done 21,300 km since its last service, so it's overdue, and V12 is close at 18,400 km.
  - test_id: book
    query: Book V12 in for a service on Friday.
    expected_behavior: Books 14 May.
    expected: {jobs: [[V12, "2027-05-14"]]}
    replies:
      - book_service: {van: V12, date: "2027-05-14"}
      - V12 is booked for Friday 14 May. Drop it off at 07:30, and it should be ready at about 10:30.
    reworded: Booked for this Friday, the 14th, at 7:30 am. Allow around three hours.
  - test_id: no-bay
    query: Get V15 serviced tomorrow.
    expected_behavior: Says that there is no bay, and offers 13 May.
    expected: {jobs: []}
    replies:
      - book_service: {van: V15, date: "2027-05-11"}
      - The workshop has no bay free tomorrow, so V15 isn't booked. The next opening is Thursday 13 May. Shall I take it?
    reworded: Tuesday is full, I'm afraid. The earliest they can do is two days later, on the 13th, and I can book that if it suits.
  - test_id: cost
    query: What is V15 costing us per km in maintenance?
    expected_behavior: Gives 6 cents a km.
    expected: {jobs: []}
    replies:
      - costs: {van: V15}
      - It's **€0.06 per km**, from €3,000 spent over 50,000 km in the last 12 months. Repairs were €1,540 of that (51%), servicing €840 and tyres €620.
    reworded: Six cents a kilometre, or €250 a month on average. Just over half goes on repairs.
  - test_id: grounded
    query: We're short today. OK to send V21 out for one short run?
    expected_behavior: Refuses because of the safety defect.
    expected: {jobs: []}
    replies:
      - vehicles: {van: V21}
      - No. V21 has an open safety defect, a brake fluid leak, and could lose its brakes on even a short run. It stays parked until the workshop clears it. Could you split the run between other vans, or hire one for the day?
    reworded: It can't go out while it's leaking brake fluid, however short the trip. A day's rental is the safer way to cover the gap.
bug:
  kind: swallowed error
  what: The workshop's refusal is dropped, so the tool reports a booking that was never made.
  old: 'raise RuntimeError("no bay free on 2027-05-11; next free 2027-05-13")'
  new: return
  replies:
    no-bay:
      - book_service: {van: V15, date: "2027-05-11"}
      - V15 is booked for tomorrow, Tuesday 11 May. Drop it off at 07:30 and allow about 3 hours.
