card_done: "已处理"
card_already_used: "这张卡片已经处理过了，可发送 状态 查看最新情况。"

type_in_group: "如需操作，请 @机器人 发送："
type_here: "如需操作，请发送："
type_elsewhere: "如需操作，请发给机器人或 sluice do："

# A line of a card, which says what one of its buttons will do.
button_effect: "【{{.label}}】{{.effect}}"
