-- A batch's questions about possible findings. Each has a verdict, or "@" and the unit that is asking it.
-- ARGV: a unit. Alone, it returns whether that unit is asking any. Otherwise its token and the terms follow, and
-- then for each question its key, its cause, and its verdict if the unit has one. Returns how each stands.
local id = ARGV[1]
local questions = questions_key(batch_of(id))

-- A claim outlives a worker, as the journal does. It ends with its unit, or when that can't reach its model.
local function is_asking(unit)
  if call('HEXISTS', questions, '@' .. unit) + call('EXISTS', unit_key(unit)) < 2 then return false end
  return string.find(call('HGET', unit_key(unit), 'parked_on') or '', ON_BREAKER, 1, true) ~= 1
end
if #ARGV == 1 then return is_asking(id) and 1 or 0 end

local token, scope, kept_for, is_fresh, is_lasting, most, most_of_cause, over_cap, is_cap_lasting = unpack(ARGV, 2, 10)
if not holds(id, token) then return false end
go_on_when_full()

local function first_met(lasting, cause)
  local known = is_fresh == '0' and call('GET', lasting)
  if known and (known == over_cap or not string.find(known, OVER_CAP, 1, true)) then
    call('EXPIRE', lasting, kept_for)
    return known
  end
  local counts = call('HMGET', questions, '#', '#' .. cause)
  if tonumber(counts[1] or 0) < tonumber(most) and tonumber(counts[2] or 0) < tonumber(most_of_cause) then
    add_count(questions, '#', 1)
    add_count(questions, '#' .. cause, 1)
    return '@' .. id
  end
  -- Or the next review of the same catalogue would pay for the questions that it happens to meet first.
  if is_cap_lasting == '1' then call('SET', lasting, over_cap, 'EX', kept_for) end
  return over_cap
end

local standings, has_own = {}, false
for at = 11, #ARGV, 3 do
  local key, cause, verdict = unpack(ARGV, at, at + 2)
  local lasting = 'rf:verdict:' .. scope .. ':' .. key
  local standing = call('HGET', questions, key)
  local asker = standing and string.match(standing, '^@(.*)')
  if verdict ~= '' and (asker or not standing) then
    standing = verdict
    if is_lasting == '1' then call('SET', lasting, verdict, 'EX', kept_for) end
  elseif not standing then
    standing = first_met(lasting, cause)
  elseif asker and not is_asking(asker) then
    standing = '@' .. id
  end
  call('HSET', questions, key, standing)
  has_own = has_own or standing == '@' .. id
  standings[#standings + 1] = standing
end
if has_own then call('HSET', questions, '@' .. id, 1) else call('HDEL', questions, '@' .. id) end
call('EXPIRE', questions, kept_for)
return standings
