-- Extend leases. ARGV: lease, then id and token for each unit. Returns id and news for units that have any.
go_on_when_full()
local news = {}
for at = 2, #ARGV, 2 do
  local id = ARGV[at]
  local state = 'lost'
  if holds(id, ARGV[at + 1]) then
    call('ZADD', 'rf:leases', NOW + ARGV[1], id)
    state = call('HEXISTS', batch_key(batch_of(id)), 'paused') == 1 and 'paused'
  end
  if state then news[#news + 1] = {id, ARGV[at + 1], state} end
end
return news
