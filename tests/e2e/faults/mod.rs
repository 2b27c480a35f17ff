//! What holds when links, hosts and our own processes fail.

mod load;
