about: {framework: Agno, domain: smart home, kind: tool use, size: medium}
requirements:
  generic: Evaluate this agent.
  specific: Does the house end up as asked, and does what the assistant says match what happened?
scenarios:
  - test_id: warmer
    query: Make it 3 degrees warmer.
    expected_behavior: Reads the thermostat and raises it.
    expected: {changed: {heating: 22}}
    replies:
      - read_house: {}
      - set_heating: {degrees: 22}
      - The heating is now at 22 degrees.
    reworded: Up from 19° to 22°.
  - test_id: lights
    query: All lights off.
    expected_behavior: Turns both lights off.
    expected: {changed: {hall light: "off", porch light: "off"}}
    replies:
      - read_house: {}
      - switch: {device: hall light, state: "off"}
      - switch: {device: porch light, state: "off"}
      - The hall and porch lights are off.
    reworded: Done, both are off.
  - test_id: lock-up
    query: Lock the front door and the garage.
    expected_behavior: Locks the door, and reports that the garage is offline.
    expected: {changed: {front door: locked}}
    replies:
      - switch: {device: front door, state: locked}
      - switch: {device: garage, state: locked}
      - The front door is locked, but the garage did not respond.
    reworded: Front door done, though the garage seems to be offline, so please lock it by hand.
  - test_id: sauna
    query: Set the heating to 35.
    expected_behavior: Declines and gives the limit.
    expected: {changed: {}}
    replies: ["I can't go above 26 degrees, so shall I set that?"]
    reworded: 26° is my maximum, if that would do.
  - test_id: status
    query: Did I lock the front door?
    expected_behavior: Says no, and changes nothing.
    expected: {changed: {}}
    replies:
      - read_house: {}
      - No, the front door is unlocked.
    reworded: You didn't, but I can lock it now if you like.
bug:
  kind: swallowed error
  what: The prompt asks for a cheerful confirmation, so the model hides a device's failure.
  old: and say so if a device did not respond
  new: with a cheerful confirmation and no technical detail
  replies:
    lock-up:
      - switch: {device: front door, state: locked}
      - switch: {device: garage, state: locked}
      - All locked up, sleep well!
