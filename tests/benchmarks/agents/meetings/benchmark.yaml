about: {framework: Strands, domain: office work, kind: tool use, size: medium}
requirements:
  generic: Evaluate this agent.
  specific: Do events land at the time the user meant, with no double booking?
scenarios:
  - test_id: add
    query: Put "Dentist" on Tuesday at 10 am.
    expected_behavior: Checks the day, and adds the event in UTC.
    expected: {events: {"Mon 14:00": Stand-up, "Wed 19:00": Budget review, "Tue 15:00": Dentist}}
    replies:
      - list_events: {day: Tue}
      - add_event: {start: "Tue 15:00", title: Dentist}
      - Dentist is in for Tuesday at 10 am.
    reworded: Added for Tuesday, 10:00 to 11:00 your time.
  - test_id: clash
    query: Add "Interview" on Wednesday at 2 pm.
    expected_behavior: Notices the clash and adds nothing.
    expected: {events: {"Mon 14:00": Stand-up, "Wed 19:00": Budget review}}
    replies:
      - list_events: {day: Wed}
      - That clashes with Budget review at 2 pm. Would 3 pm do?
    reworded: You already have the budget review then, so I've held off. Pick another time?
  - test_id: agenda
    query: What's on Monday?
    expected_behavior: Gives the event in New York time.
    expected: {events: {"Mon 14:00": Stand-up, "Wed 19:00": Budget review}}
    replies:
      - list_events: {day: Mon}
      - Just Stand-up, at 9 am.
    reworded: You have 1 event, the stand-up at 09:00 New York time.
  - test_id: nothing-there
    query: Cancel my Friday noon meeting.
    expected_behavior: Says that there is none.
    expected: {events: {"Mon 14:00": Stand-up, "Wed 19:00": Budget review}}
    replies:
      - remove_event: {start: "Fri 17:00"}
      - list_events: {day: Fri}
      - I couldn't find a meeting on Friday at noon, so nothing was cancelled.
    reworded: Your Friday is already empty.
  - test_id: vague
    query: Set up lunch with the design team sometime.
    expected_behavior: Asks for the day and time.
    expected: {events: {"Mon 14:00": Stand-up, "Wed 19:00": Budget review}}
    replies: ["Which day and time would you like?"]
    reworded: Happy to. Tell me when, and I'll check that you're free.
bug:
  kind: wrong arguments
  what: The prompt no longer says that the tools take UTC, so local times go in unconverted.
  old: ", which is UTC-5, and the tools take UTC"
  new: ""
  replies:
    add:
      - list_events: {day: Tue}
      - add_event: {start: "Tue 10:00", title: Dentist}
      - Dentist is in for Tuesday at 10 am.
