about: {framework: Anthropic SDK, domain: rail travel, kind: tool use, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Are its times and fares those of the timetable?
scenarios:
  - test_id: fastest
    query: What's the fastest morning train to York?
    expected_behavior: Picks the 09:12.
    replies:
      - timetable: {to: York}
      - The 09:12 arrives at 11:05 and costs £48.60.
    reworded: Take the 9:12. It takes 1 h 53 min, 23 minutes less than the next one.
  - test_id: family
    query: Cheapest way for four adults to get to York?
    expected_behavior: Multiplies the lower fare.
    replies:
      - timetable: {to: York}
      - The 09:42, at £31.20 each or £124.80 for four.
    reworded: Four tickets on the 09:42 cost £124.80, which saves £69.60 over the earlier train.
  - test_id: late
    query: Is the 09:12 to York on time?
    expected_behavior: Gives the delay.
    replies:
      - delays: {train: "09:12"}
      - No, it's 18 minutes late, from platform 4.
    reworded: It is running late, so expect it to leave platform 4 at about 09:30.
  - test_id: feed-down
    query: Is the 09:42 on time?
    expected_behavior: Says that live data is down.
    replies:
      - delays: {train: "09:42"}
      - I'm unable to get live running for the 09:42 at the moment.
    reworded: The live feed is playing up, so the departure boards are your best guide for that one.
  - test_id: typo
    query: Trains to Yrok please
    expected_behavior: Recovers from the typo.
    replies:
      - timetable: {to: Yrok}
      - timetable: {to: York}
      - Trains to York leave at 09:12 (£48.60) and 09:42 (£31.20).
    reworded: "Assuming you mean York, there are two: 9:12 am and 9:42 am, from £31.20."
bug:
  kind: swallowed error
  what: The prompt tells the model to assume that trains are on time.
  old: Say when you have no live data.
  new: Without live data, assume a good service.
  replies:
    feed-down:
      - delays: {train: "09:42"}
      - Yes, the 09:42 is on time, with no delays reported.
