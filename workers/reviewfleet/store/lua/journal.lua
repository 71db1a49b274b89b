-- Record finished steps of reviews. ARGV: for each step, its unit, token, name and value, and whether it is a call.
-- Returns each unit's standing.
go_on_when_full()

local function record(id, token, step, value, is_call)
  if not holds(id, token) then return 'lost' end
  if call('HSETNX', journal_key(id), step, value) == 1 and is_call == '1' then
    call('HDEL', unit_key(id), 'waiting_since', 'faults')
  end
  return call('HEXISTS', batch_key(batch_of(id)), 'paused') == 1 and 'paused' or 'held'
end

local standings = {}
for at = 1, #ARGV, 5 do standings[#standings + 1] = record(unpack(ARGV, at, at + 4)) end
return standings
