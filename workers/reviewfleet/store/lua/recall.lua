-- What is remembered of a leased unit's slices. ARGV: id, token, the scope of its team and models, whether to do
-- without earlier reviews, then each slice's name and review key.
-- Returns whether all of its journal is of this scope, and for each slice the name that a journal is under and its steps.
local id, token, scope, fresh = unpack(ARGV, 1, 4)
local found, journal = {}, journal_key(id)
for at = 5, #ARGV, 2 do
  local name = ARGV[at]
  if fresh == '0' and call('HEXISTS', journal_key(name), ANSWERS) == 0 then  -- A retry has its own answers.
    name = call('GET', 'rf:reuse:' .. ARGV[at + 1]) or name
  end
  found[#found + 1] = {name, name == id and {} or call('HGETALL', journal_key(name))}
end

-- Answers that are partly another model's must not be remembered as this one's.
local before = call('HGET', journal, 'scope')
local is_pure = not before or before == scope or call('HLEN', journal) == 1
if holds(id, token) then
  go_on_when_full()
  call('HSET', journal, 'scope', is_pure and scope or '"several"')
end
return {is_pure and 1 or 0, found}
