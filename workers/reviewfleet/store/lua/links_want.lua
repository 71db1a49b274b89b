-- Note the links that a batch needs answers for. ARGV: batch, how long they are kept, whether to start the
-- visits, then for each link its host and address. Returns the unfinished visit among these that has the most links.
local batch, kept_for, starts = ARGV[1], ARGV[2], ARGV[3] == '1'
local answers, progress = 'rf:links:' .. batch, 'rf:link_progress:' .. batch
local queue, visits, largest, most = is_served(batch), {}, false, 0
go_on_when_full()

for at = 4, #ARGV, 2 do
  local visit, address = batch .. '-' .. ARGV[at], ARGV[at + 1]
  add_count(progress, 'links', call('HSETNX', answers, address, ''))
  if call('HSTRLEN', answers, address) == 0 then
    add_count(progress, 'hosts', 1 - call('EXISTS', 'rf:visit:' .. visit))
    call('SADD', 'rf:visit:' .. visit, address)
  end
  visits[visit] = true
end

for visit in pairs(visits) do
  local count = call('SCARD', 'rf:visit:' .. visit)
  call('EXPIRE', 'rf:visit:' .. visit, kept_for)
  -- The host with the most links goes first, since the batch will wait for it longest.
  if count > 0 and starts and queue then call('ZADD', 'rf:visits:' .. queue, 'NX', NOW - math.log(count), visit) end
  if count > most then largest, most = visit, count end
end
for _, key in ipairs({answers, progress, 'rf:visits:' .. (queue or '')}) do call('EXPIRE', key, kept_for) end
return largest
