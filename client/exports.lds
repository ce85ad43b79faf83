{
    global: colld_*;
    local: *;
};
