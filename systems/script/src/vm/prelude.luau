--!nocheck
-- Runs before every script. It replaces the parts of the library whose results could differ between runs.
local globals, engine = ...
local raw_next, raw_pcall, raw_xpcall, sort, pow = next, pcall, xpcall, table.sort, math.pow
local order, caught = engine.order, engine.caught

local function is_sequence(source)
	local count = 0
	for key in raw_next, source do
		count += 1
		if key ~= count then
			return false
		end
	end
	return true
end

local RANKS = { number = 1, string = 2, boolean = 3, vector = 4, userdata = 5 }

local function is_before(a, b)
	local kind = type(a)
	if kind ~= type(b) then
		return RANKS[kind] < RANKS[type(b)]
	elseif kind == "boolean" then
		return b and not a
	elseif kind == "vector" then
		return if a.x ~= b.x then a.x < b.x elseif a.y ~= b.y then a.y < b.y else a.z < b.z
	elseif kind == "userdata" then
		return order(a) < order(b)
	end
	return a < b
end

local function check_key(key)
	if not RANKS[type(key)] or type(key) == "userdata" and not order(key) then
		error("a table whose keys are tables or functions has no fixed order, so it cannot be iterated", 0)
	end
end

local function sorted_keys(source)
	local keys, are_texts = {}, true
	for key in raw_next, source do
		if type(key) ~= "string" then
			check_key(key)
			are_texts = false
		end
		table.insert(keys, key)
	end
	sort(keys, if are_texts then nil else is_before)
	return keys
end

local function check_table(name, source)
	if type(source) ~= "table" then
		error(`{name} needs a table, not {type(source)}`, 0)
	end
end

local function ordered_pairs(source)
	check_table("pairs", source)
	if is_sequence(source) then
		return ipairs(source)
	end
	local keys, index = sorted_keys(source), 0
	return function()
		while index < #keys do
			index += 1
			local value = rawget(source, keys[index])
			if value ~= nil then
				return keys[index], value
			end
		end
		return nil
	end
end

local function ordered_next(source, after)
	check_table("next", source)
	local least = nil
	for key in raw_next, source do
		check_key(key)
		if (after == nil or is_before(after, key)) and (least == nil or is_before(key, least)) then
			least = key
		end
	end
	if least == nil then
		return nil
	end
	return least, rawget(source, least)
end

globals.pairs = ordered_pairs
globals.next = ordered_next

-- Each `for ... in` of a script goes through this.
function globals.__iterate(iterator, state, control)
	if iterator == ordered_next and control == nil then
		return ordered_pairs(state)
	elseif type(iterator) == "table" then
		local metatable = getmetatable(iterator)
		if type(metatable) ~= "table" or not (rawget(metatable, "__iter") or rawget(metatable, "__call")) then
			return ordered_pairs(iterator)
		end
	end
	return iterator, state, control
end

-- Each `a ^ b` of a script has become `a ^ (__power ^ b)`.
local Exponent = table.freeze({
	__pow = function(base, exponent)
		return pow(base, exponent[1])
	end,
})
globals.__power = setmetatable({}, {
	__pow = function(_, exponent)
		return setmetatable({ exponent }, Exponent)
	end,
})

local function finish_call(has_succeeded, ...)
	if has_succeeded then
		return true, ...
	end
	return false, caught((...))
end

function globals.pcall(...)
	return finish_call(raw_pcall(...))
end

function globals.xpcall(work, handle, ...)
	return finish_call(raw_xpcall(work, function(problem)
		return handle(caught(problem))
	end, ...))
end

-- Luau's own versions of these multiply and add in one expression, which a C++ compiler may round once or twice.
local create, sqrt, atan2 = vector.create, math.sqrt, math.atan2

local function dot(a, b)
	return a.x * b.x + a.y * b.y + a.z * b.z
end

local function cross(a, b)
	return create(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
end

local function magnitude(a)
	return sqrt(dot(a, a))
end

local function lerp(a, b, share)
	return if share == 1 then b else a + (b - a) * share
end

local vectors, maths = globals.vector, globals.math
vectors.dot, vectors.cross, vectors.magnitude, vectors.lerp, maths.lerp = dot, cross, magnitude, lerp, lerp

-- The zero vector stays zero, so that aiming at one's own feet is no error.
function vectors.normalize(a)
	local length = magnitude(a)
	return if length == 0 then a else a / length
end

function vectors.angle(a, b, axis)
	local normal = cross(a, b)
	local angle = atan2(magnitude(normal), dot(a, b))
	return if axis and dot(normal, axis) < 0 then -angle else angle
end

function maths.map(x, from_low, from_high, to_low, to_high)
	return to_low + (x - from_low) * (to_high - to_low) / (from_high - from_low)
end

maths.noise, maths.randomseed, globals.table.foreach, globals.table.foreachi = nil, nil, nil, nil

return {
	progress = {
		__index = function()
			return 0
		end,
	},
	-- Gives `print` its arguments as texts.
	printer = function(write)
		return function(...)
			local texts = table.pack(...)
			for index = 1, texts.n do
				texts[index] = tostring(texts[index])
			end
			write(table.concat(texts, "\t", 1, texts.n))
		end
	end,
}
