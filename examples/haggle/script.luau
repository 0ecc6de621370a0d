local vivarium = require("./vivarium")
local PRICES: { [string]: number } = vivarium.content("prices.toml")

return {
	-- Ten or more come a quarter cheaper.
	price = function(order: { item: string, count: number }): number?
		if not PRICES[order.item] then
			return nil
		end
		local total = PRICES[order.item] * order.count
		return if order.count >= 10 then total * 3 // 4 else total
	end,
}
