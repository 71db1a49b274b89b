-- For each batch in ARGV, why it is paused: '' if it isn't, and false if Redis has lost it.
-- Somebody waits for these batches, so they go back on the lists by which reapers and commands find them.
go_on_when_full()
local standings = {}
for at, batch in ipairs(ARGV) do
  local queue, created, finished, paused = unpack(call('HMGET', batch_key(batch), 'queue', 'created', 'finished', 'paused'))
  standings[at] = is_served(batch) and (paused or '')
  if standings[at] and not finished then
    call('SADD', 'rf:open:' .. queue, batch)
    call('ZADD', 'rf:batches', 'NX', created, batch)
  end
end
return standings
