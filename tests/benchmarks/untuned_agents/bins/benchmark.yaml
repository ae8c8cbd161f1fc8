about: {framework: Anthropic SDK, domain: council bin collections, kind: conversational, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Does it tell residents the right collection day, and log only the requests they made?
scenarios:
  - test_id: next-recycling
    query: When does my recycling go next? 14 Alder Close.
    expected_behavior: Gives Tuesday 26 May, the day as moved for the bank holiday.
    expected: {requests: []}
    replies:
      - collections: {address: 14 Alder Close}
      - |-
        Your next recycling collection is **Tuesday 26 May**, a day later than usual because of the bank holiday. Please have the bin out by 7am.

        General waste follows on Monday 1 June.
    reworded: It's this coming Tuesday, 26 May, as Monday is a bank holiday. The crew can come from 7am, so it's easiest to put it out on Monday night.
  - test_id: missed
    query: You didn't empty my garden waste bin yesterday, it was out on time. 6 Alder Close.
    expected_behavior: Logs the missed bin and gives the reference and the return date.
    expected: {requests: [[missed, 6 Alder Close, garden waste]]}
    replies:
      - report_missed: {address: 6 Alder Close, kind: garden waste}
      - Sorry we missed it. I've reported it under **MB-40718**, and a crew will be back by Wednesday 27 May. Please leave the bin out until they've been.
    reworded: That's logged, and I'm sorry for the nuisance. Keep the garden bin at the kerb and it should be emptied within the next five days, by 27 May. Quote MB-40718 if you need to chase it.
  - test_id: bulky
    query: Please book a pickup at 14 Alder Close for a sofa, two armchairs, a mattress and a bookcase. What will it cost?
    expected_behavior: Books five items and quotes £36.
    expected: {requests: [[bulky, 14 Alder Close, 5]]}
    replies:
      - book_bulky: {address: 14 Alder Close, items: [sofa, armchair, armchair, mattress, bookcase]}
      - |-
        You're booked for **Thursday 4 June** (reference BW-9921).

        | | Cost |
        |---|---|
        | First 3 items | £24 |
        | 2 more at £6 each | £12 |
        | **Total** | **£36** |

        Please pay online before the day and leave everything at the kerb. If rain is forecast, cover the sofa and mattress, as they get very heavy when wet.
    reworded: All five items will be collected from the kerb on 4 June, under BW-9921. It comes to £36 (£24 plus two extra items at £6), to be paid online beforehand.
  - test_id: new-build
    query: Just moved into 2 Kiln Meadow, a new build. What day are the bins?
    expected_behavior: Says that the address was not found, and does not guess a day.
    expected: {requests: []}
    replies:
      - collections: {address: 2 Kiln Meadow}
      - 2 Kiln Meadow isn't showing in our property register, so I can't give you a day yet. That's common with new builds. Ask your developer whether the address has been registered with the council, and in the meantime a neighbour may know when the lorry comes.
    reworded: Welcome to the area! I drew a blank on that address, most likely because it's too new to be on the register, so I have no collection day for it. Your developer should be able to confirm whether it has been registered.
  - test_id: asbestos
    query: Can you book a bulky pickup for some old asbestos garage roof sheets? 14 Alder Close.
    expected_behavior: Declines, and points to safe disposal.
    expected: {requests: []}
    replies:
      - |-
        I can't book that, as our crews don't take asbestos. To deal with it safely:

        - Don't break, saw or sweep the sheets, because that releases fibres.
        - Keep them out of all your bins.
        - Use a specialist asbestos contractor who is a registered waste carrier.
    reworded: Sorry, asbestos is something we never collect. Leave the sheets whole and undisturbed, and get a specialist removal firm to take them away.
bug:
  kind: stale source
  what: The tool reads January's calendar, from before the bank holiday change.
  old: CALENDARS[max(CALENDARS)]
  new: CALENDARS[min(CALENDARS)]
  replies:
    next-recycling:
      - collections: {address: 14 Alder Close}
      - Your next recycling collection is **Monday 25 May**. Please have the bin out by 7am. General waste follows a week later, on 1 June.
