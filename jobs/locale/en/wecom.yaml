# A card whose command has been carried out.
card_done: "Done"
card_already_used: "Someone has already acted on that card. Send status to see the current state."

# The headings above the commands that can be typed instead of tapping a button.
type_in_group: "To act, @ the bot with:"
type_here: "To act, send:"
type_elsewhere: "To act, send one of these to the bot or to sluice do:"

# A line of a card, which says what one of its buttons will do.
button_effect: "[{{.label}}] {{.effect}}"
