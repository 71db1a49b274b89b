-- Change a batch's share of the slots and of the allowance. ARGV: batch, priority.
if call('EXISTS', batch_key(ARGV[1])) == 1 then call('HSET', batch_key(ARGV[1]), 'priority', ARGV[2]) end
