-- Workers with one set-up can't serve a batch. Returns what becomes of the unit that found this out:
-- it is left to 'others', or it 'fails', or it 'waits' in a batch that an earlier unit has paused.
local batch, setup, seconds, problem = unpack(ARGV, 1, 4)
local key, others = batch_key(batch), {unpack(ARGV, 5)}
if call('EXISTS', key) == 0 or call('HEXISTS', key, 'finished') == 1 then return 'fails' end
go_on_when_full()

for _, other in ipairs(others) do
  if call('EXISTS', unable_key(batch, other)) == 0 then
    call('SET', unable_key(batch, setup), problem, 'PX', math.ceil(seconds * 1000))
    return 'others'
  end
end
for _, other in ipairs(others) do call('DEL', unable_key(batch, other)) end

-- A program is waiting for these jobs, and nobody would come to resume them.
if is_client_queue(call('HGET', key, 'queue')) or call('HEXISTS', key, 'growing') == 1 then
  call('HSET', key, 'setup_error', problem)
  return 'fails'
end
return pause(batch, 'setup', problem) and 'fails' or 'waits'
