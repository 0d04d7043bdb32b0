title: Stored
