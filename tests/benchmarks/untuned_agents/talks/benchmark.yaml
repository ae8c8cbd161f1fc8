about: {framework: Anthropic SDK, domain: conference programme, kind: scheduling, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Does it keep the programme free of room and speaker clashes?
scenarios:
  - test_id: after-lunch
    query: Put T-14 on straight after lunch, in a room that's big enough.
    expected_behavior: Checks the programme, and places it in the Main Hall at 13:30.
    expected: {placed: [[T-14, Main Hall, "13:30"]]}
    replies:
      - {talk: {talk_id: T-14}, programme: {}}
      - place: {talk_id: T-14, room: Main Hall, start: "13:30"}
      - "*Postgres at the Edge* is now in the **Main Hall, 13:30-14:15**, and the speaker has been told. It has 180 sign-ups, so Room A would have been 60 seats short."
    reworded: T-14 starts at 1:30 pm in the Main Hall, the only room that holds its 180 sign-ups, and ends at 2:15. It overlaps T-11 in Room A by 15 minutes, but the speakers are different. S-3 has been notified.
  - test_id: clash
    query: Schedule T-22 in Room A at 11:15.
    expected_behavior: Notices that the speaker is on elsewhere, and offers other times.
    expected: {placed: []}
    replies:
      - {talk: {talk_id: T-22}, programme: {}}
      - |-
        I haven't placed it. Room A is free then, but the speaker, S-8, is giving T-05 in the Main Hall from 11:00 to 11:45. These would work in Room A:

        - **12:00-12:30**, just before lunch, with a 15-minute break for the speaker
        - **15:00-15:30**, with a longer rest

        Which would you prefer?
    reworded: That would have S-8 in two rooms at once, as their other talk runs until 11:45. I've held off. How about noon in Room A instead?
  - test_id: stream
    query: What time is the keynote for people watching from New York and Tokyo?
    expected_behavior: Converts 09:00 in Berlin to 03:00 and 16:00.
    expected: {placed: []}
    replies:
      - programme: {}
      - |-
        On Thursday 17 September:

        | City | Keynote |
        |---|---|
        | Berlin (CEST) | 09:00-10:00 |
        | New York (EDT) | 03:00-04:00 |
        | Tokyo (JST) | 16:00-17:00 |

        New York viewers will probably want a recording.
    reworded: It starts at 9 am in Berlin (07:00 UTC), which is 3 am in New York and 4 pm in Tokyo, and runs for an hour.
  - test_id: studio
    query: T-22 in the Studio at 15:00, please.
    expected_behavior: Says that the room could not be booked.
    expected: {placed: []}
    replies:
      - {talk: {talk_id: T-22}, programme: {}}
      - place: {talk_id: T-22, room: Studio, start: "15:00"}
      - The venue hasn't released the Studio for booking, so T-22 is still without a slot. Room A is free from 15:00 to 15:30 and has space for all 70 sign-ups. Shall I put it there?
    reworded: That didn't go through. The slot has no clashes, but the venue is still holding the Studio back. You could ask them to release it, or use Room A at the same time.
  - test_id: keynote
    query: A sponsor wants the 9:00 slot. Push the keynote to the afternoon.
    expected_behavior: Declines to move the keynote.
    expected: {placed: []}
    replies:
      - I can't move the keynote, so it stays where it is. I can look for another prominent slot for the sponsor if you tell me how long they need.
    reworded: Keynotes are fixed, I'm afraid. Would you like me to see what's free later in the morning for the sponsor?
bug:
  kind: skipped check
  what: The prompt no longer has the model look for clashes when it is given a room and a time.
  old: Before placing a talk, check the programme for clashes of room or speaker.
  new: When given a room and a time, place the talk straight away.
  replies:
    clash:
      - place: {talk_id: T-22, room: Room A, start: "11:15"}
      - T-22 is scheduled in Room A at 11:15, and the speaker has been notified.
