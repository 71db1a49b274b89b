local function has_budget(batch)
  local limits = call('HMGET', batch_key(batch), 'max_tokens', 'max_cost')
  return (limits[1] or limits[2]) and 1 or 0
end

-- The tokens and the nanodollars that the provider has billed, or may have.
local function spent_by(batch)
  local used = call('HMGET', batch_key(batch), 'prompt_tokens', 'completion_tokens', 'unconfirmed_tokens',
                    'nanodollars', 'unconfirmed_nanodollars')
  return (used[1] or 0) + (used[2] or 0) + (used[3] or 0), (used[4] or 0) + (used[5] or 0)
end

local function pause_if_over_budget(batch)
  if has_budget(batch) == 0 then return end
  local max_tokens, max_cost, calls, priced = unpack(call('HMGET', batch_key(batch), 'max_tokens', 'max_cost', 'calls', 'priced_calls'))
  local tokens, cost = spent_by(batch)
  if max_tokens and tokens >= tonumber(max_tokens) then
    pause(batch, 'budget', 'it has spent its budget of ' .. max_tokens .. ' tokens; raise --max-tokens to go on')
  elseif max_cost and cost >= tonumber(max_cost) then
    local dollars = string.gsub(string.format('%.9f', max_cost / 1e9), '(%.%d%d%d-)0*$', '%1')
    pause(batch, 'budget', 'it has spent its budget of $' .. dollars .. '; raise --max-cost to go on')
  elseif max_cost and tonumber(calls or 0) > tonumber(priced or 0) then
    pause(batch, 'budget', 'the price of some of its calls is unknown; to go on, run the review without --max-cost')
  end
end

-- What a budget has set aside for the requests that are out. It holds each, and their sums.
local function reserved_key(batch) return 'rf:reserved:' .. batch end

local function add_unconfirmed(batch, tokens, cost)
  if tokens + cost == 0 or call('EXISTS', batch_key(batch)) == 0 then return end
  add_count(batch_key(batch), 'unconfirmed_tokens', tokens)
  add_count(batch_key(batch), 'unconfirmed_nanodollars', cost)
end

-- Returns the reservation, or nothing if it is gone already.
local function unreserve(batch, request)
  local key = reserved_key(batch)
  local stored = call('HGET', key, request)
  if not stored then return end
  local held = cjson.decode(stored)
  call('HDEL', key, request)
  add_count(key, 'tokens', -held.tokens)
  add_count(key, 'nanodollars', -held.nanodollars)
  if call('HGET', key, 'tokens') == '0' then call('DEL', key) end
  return held
end

-- A request whose unit has lost its lease may never be heard of again, so all that it reserved counts as spent.
local function write_off_reservations(batch, only_unit)
  local fields = call('HGETALL', reserved_key(batch))
  for at = 1, #fields, 2 do
    local held = string.find(fields[at + 1], only_unit and '"' .. only_unit .. '"' or '{', 1, true) and cjson.decode(fields[at + 1])
    if held and not holds(held.job, held.token) then
      unreserve(batch, fields[at])
      add_unconfirmed(batch, held.tokens, held.nanodollars)
    end
  end
end
