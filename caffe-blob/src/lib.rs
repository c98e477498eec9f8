//! Caffe's Blob, SyncedMemory and file formats.
