-- The fleet's counts: its totals, and the jobs queued in each lane.
local lanes = {}
for _, lane in ipairs(call('HKEYS', 'rf:lanes')) do
  lanes[#lanes + 1] = {lane, call('ZCARD', 'rf:queued:' .. lane)}
end
return {call('HGETALL', 'rf:totals'), lanes}
