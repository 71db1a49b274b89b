-- Make a batch's counts those that an audit found, so that jobs which have vanished count as failed. Returns how many.
-- ARGV: batch, its fields when the audit began (JSON), then the sums of what the audit returned.
local batch, key = ARGV[1], batch_key(ARGV[1])
if not is_served(batch) then return 0 end
for name, value in pairs(cjson.decode(ARGV[2])) do
  if (call('HGET', key, name) or '') ~= value then return 0 end  -- It moved while it was counted.
end
go_on_when_full()

local function correct(name, count)
  local surplus = (tonumber(call('HGET', key, name)) or 0) - count
  if surplus ~= 0 then
    call('HSET', key, name, count)
    call('HINCRBY', 'rf:totals', name, 0 - surplus)
  end
  return surplus
end

local pending, running = tonumber(ARGV[3]), tonumber(ARGV[4])
local gone = correct('pending', pending) + correct('running', running)
call('HSET', key, 'parts_left', ARGV[5], 'parts_running', ARGV[6])
correct('parked', math.min(tonumber(call('HGET', key, 'parked')) or 0, pending + ARGV[5]))
if gone ~= 0 then
  call('HINCRBY', key, 'failed', gone)
  call('HINCRBY', 'rf:totals', 'failed', gone)
end
if pending + running == 0 then close_batch(batch) end
return gone
